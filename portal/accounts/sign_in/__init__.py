"""Signing in, on django-allauth: passwords, a second factor and single sign-on."""
