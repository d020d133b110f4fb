"""What the events say, on their own: prices, parentage and totals by task."""
