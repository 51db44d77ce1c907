"""A module for each page of the manual, and in it a function for each table or picture."""
