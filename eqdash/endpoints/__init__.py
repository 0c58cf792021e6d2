"""Talking to models: vendor presets, the one chat client, prices and the local model server."""
