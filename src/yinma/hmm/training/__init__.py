"""Estimating an HMM: by counting, and by Baum-Welch."""
