# Every word on a listener's pages. A study file replaces any of them under `texts`.
name: English
kinds:
  mos:
    question: How good is the quality of this speech?
    labels: &quality Bad | Poor | Fair | Good | Excellent
  similarity:
    question: How similar is the sample's voice to the reference's? Ignore the sound quality.
    labels: Not at all similar | Slightly similar | Moderately similar | Very similar | Extremely similar
  ab:
    question: Which do you prefer?
    labels: A | No preference | B
  cmos:
    question: How does the quality of B compare with that of A?
    labels: Much worse | Worse | Slightly worse | About the same | Slightly better | Better | Much better
  mushra:
    question: Rate the quality of each sample against the reference. One of them is the reference itself.
    labels: *quality
  sliders:
    question: Rate the quality of each sample.
    labels: *quality
prompts:
  level: Set your volume so that this voice is comfortable.
  answer-1: "Attention: please choose answer number one."
  answer-2: "Attention: please choose answer number two."
  answer-3: "Attention: please choose answer number three."
  answer-4: "Attention: please choose answer number four."
  answer-5: "Attention: please choose answer number five."
  lowest: "Attention: please set this slider to zero."
  highest: "Attention: please set this slider to one hundred."
texts:
  title: Listening test
  no_script: This test needs JavaScript.
  preview: "Preview: nothing that you answer is stored."
  next: Next
  play: Play
  optional: (optional)
  listener_code: Listener code
  saved: Each answer is saved as you go.

  duration: It takes about {minutes} min.
  needs_headphones: You need headphones and a quiet place.
  needs_quiet: You need a quiet place.
  consent: >-
    You will listen to short clips of speech and rate them. Your ratings, your answers to any questions and the time
    of each answer are stored for research, under a random code or the participant id in your link. Taking part is
    voluntary, and you may stop at any time. To have your answers erased, send the organiser your listener code,
    which is shown at the foot of each page.
  agree: I have read this, and agree to take part.
  tick_to_begin: Tick the box to begin.
  begin: Begin
  decline: I do not want to take part

  about_you: About you
  answer_questions: Answer the questions above.
  volume_title: Set your volume
  volume: Play this clip, and set your device to a comfortable volume. Leave it there for the whole test.
  headphones_title: Headphone check
  headphones: Count the beeps in each ear. You can play them as often as you like.
  headphones_again: That was not right. Check that your headphones are on the right way round. This is try {attempt} of {attempts}.
  left_ear: Beeps in your left ear
  right_ear: Beeps in your right ear
  count_both: Give a number for each ear.

  practice: Practice {trial} of {trials}
  trial: Trial {trial} of {trials}
  practice_note: These answers do not count.
  test_starts: The test starts here.
  obey: If a clip ever tells you what to answer, do as it says.
  reference: Reference
  sample: Sample
  your_answer: Your answer
  hear_clip: Listen to the clip to its end.
  hear_both: Listen to both clips to their end.
  choose_answer: Choose an answer.
  rating_of: Rating of {clip}
  loop: Loop
  keep_place: Keep the place when switching
  play_first: Play a sample to move its slider.
  still_to_hear: "Still to hear: {clips}."
  still_to_rate: "Still to rate: {clips}."
  keys_scale: "Keys: {letters} to play · 1 to {last} to answer · Enter to go on"
  keys_sliders: "Keys: {letters} to play · ← → to move by 1, ↑ ↓ by 10 · Enter to go on"

  comment_title: That was the last trial
  comment: Any comments? (optional)
  finish: Finish
  thanks: Thank you
  finished: You have finished.
  failed_title: This test needs both ears
  failed: The headphone check did not pass, so the test ends here. Thank you for trying.
  declined: You chose not to take part, and nothing was stored.
  closed: This study is closed. Thank you for your interest.
  full: This study is full. Thank you for your interest.
  erased: Your answers have been erased, so the test ends here.
  damaged: Your earlier answers cannot be read, so the test cannot go on. Please send the organiser your listener code.
  your_code: Your completion code is
  redirecting: You will be taken back in a moment.
  go_back: Go back now
  close_page: You can close this page.
  new_sitting: Start a new sitting
  new_sitting_confirm: Leave this sitting unfinished, and start one for the next listener?

  loading_failed: The test cannot be loaded just now. Trying again…
  saving_failed: "Your answer is not saved yet. Keep this page open: trying again…"
  not_saved: That answer was not saved.
  already_answered: That page was already answered, and the first answer stands.
  not_current: That page is not the current one.
  not_an_answer: That is not an answer to this page.
  listen_first: Please listen to every clip before you answer.
  too_long: That answer is too long. Please shorten it.
  id_too_long: The participant id in your link is too long.
  bad_link: This link is not valid. Please check that you copied all of it.
  shut_out: The server does not let you in, so the test cannot go on. Please tell the organiser.
  no_storage: "This study is not open: its server has no lasting storage for your answers."
  storage_failed: The server cannot reach its storage. Please try again, or tell the organiser.
