"""Summaries of helpers. Each stands for every call, in any test, that its helper cannot tell from the recorded one."""
