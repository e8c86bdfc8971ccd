"""This package stores files on a disk or in a bucket, and removes all traces of deleted data.

What is saved is durable, and a failure gives one clear message.
"""
