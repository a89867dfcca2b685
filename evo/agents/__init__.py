"""The backbones: whatever answers a question with the tools."""
