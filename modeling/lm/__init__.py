"""Causal language models. These modules import torch, so the web process never imports them."""
