"""New rows and images, classified by a stored model."""
