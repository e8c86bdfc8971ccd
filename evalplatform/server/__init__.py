"""The web server: Granian's processes, and the gateway through which their requests reach Django."""
