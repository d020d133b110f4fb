"""Running a deployment: health, metrics, backup and integrity."""
