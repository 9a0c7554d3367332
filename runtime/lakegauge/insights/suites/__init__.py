"""The twelve tests of ML Insights: claims about a profile, perhaps against a reference."""
