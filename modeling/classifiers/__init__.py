"""Identifying a text's class, such as its writer's native language. Pure: no Django."""
