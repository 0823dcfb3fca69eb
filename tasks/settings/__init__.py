"""What to audit and how. Each setting is declared once, and all else follows from that."""
