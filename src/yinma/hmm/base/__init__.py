"""What transitions and emissions share."""
