"""How PDFs are sealed and checked."""

from portal.settings.environment import env, positive

# A PKCS#12 file. Without one, a key is generated on first start.
SIGNING_KEY_FILE = env.str("SIGNING_KEY_FILE", "")
SIGNING_KEY_PASSWORD = env.str("SIGNING_KEY_PASSWORD", "")
TIMESTAMP_URL = env.str("TIMESTAMP_URL", "")
MAX_PDF_BYTES = positive("MAX_PDF_BYTES", 25 * 1024**2)
