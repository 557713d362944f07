"""Answers from records of people and AI agents doing tasks."""
