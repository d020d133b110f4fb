"""Telling people: inbox, e-mail, webhooks and calendar."""
