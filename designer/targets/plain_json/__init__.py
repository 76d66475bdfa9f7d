"""What the targets that store plain JSON share: how values are written, sized and described."""
