"""What every page shares: template filters, badges and the form renderer."""
