"""An animator's controls on any model: chains, an authored layer, contacts, driven joints and terrain."""
