DAILY_CENTS = 25
NEW_COPY_CENTS = 2000


def fine_for(days_late: int) -> int:
    return min(max(days_late, 0) * DAILY_CENTS, NEW_COPY_CENTS)
