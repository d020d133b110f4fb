from portal.reviews.models.approval import Approval, Standing, Suspension
from portal.reviews.models.review import Condition, Decision, Review, Signature
from portal.reviews.models.thread import Anchor, Comment, CommentEdit, Thread

__all__ = [
    "Anchor",
    "Approval",
    "Comment",
    "CommentEdit",
    "Condition",
    "Decision",
    "Review",
    "Signature",
    "Standing",
    "Suspension",
    "Thread",
]
