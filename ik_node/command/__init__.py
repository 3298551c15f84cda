"""What a motor may be told: engaging, holding, rate limits and the stabiliser."""
