"""What every node needs: its process and its parameters."""
