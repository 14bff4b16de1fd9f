"""What happens before a page runs: the check of each request, and sign-in."""
