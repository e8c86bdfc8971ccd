"""Causal language models. All but `settings` import torch, so the web process never imports them."""
