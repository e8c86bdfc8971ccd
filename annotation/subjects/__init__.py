"""This package admits and seats the people who take part, stores their answers, and ends their part."""
