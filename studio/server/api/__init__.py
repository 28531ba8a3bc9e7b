"""What programs call: the named endpoints, and the speech endpoint of OpenAI."""
