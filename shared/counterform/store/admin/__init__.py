"""What admins manage, and what belongs to no collection: API keys and webhooks.

Both are small `documents.py` in the bucket, with a copy in Redis.
"""
