"""This package provides the admin site, the security policy, upload limits and the health check."""
