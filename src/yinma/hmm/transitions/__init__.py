"""How an HMM moves between its states."""
