"""This package is the web server: Granian's processes, and the gateway that takes requests to Django."""
