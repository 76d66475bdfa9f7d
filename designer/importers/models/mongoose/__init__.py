"""Mongoose schemas, as its own calls or NestJS's decorators declare them."""
