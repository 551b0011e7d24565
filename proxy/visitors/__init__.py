"""Who a visitor is and what they did lately."""
