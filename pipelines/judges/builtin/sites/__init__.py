"""What the other pages of a site show of its template, and how that corrects a page's scores."""
