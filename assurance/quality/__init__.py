"""Decision quality for agents that spend money."""
