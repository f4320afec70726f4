"""The HMM tagger made by counting, after Brants's TnT (2000)."""
