"""Running the portal's processes."""
