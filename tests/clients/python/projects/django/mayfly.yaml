# Django's migrations need no entry here.
