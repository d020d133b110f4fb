"""The register and review meetings."""
