"""One presentation of a case, in words, figures and charts, for the page, the PDF and the terminal."""
