"""What the Japanese model learns from: speech that Kokoro reads, and sentences that are only written."""
