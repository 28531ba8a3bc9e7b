# Written by a language model, and not checked by a native speaker.
name: Japanese
kinds:
  mos:
    question: この音声の品質はどの程度ですか。
    labels: &quality 非常に悪い | 悪い | 普通 | 良い | 非常に良い
  similarity:
    question: 評価音声の声は、基準音声の声にどの程度似ていますか。音質は考慮しないでください。
    labels: 全く似ていない | 少し似ている | ある程度似ている | よく似ている | 非常によく似ている
  ab:
    question: どちらが好ましいですか。
    labels: A | どちらともいえない | B
  cmos:
    question: Aと比べて、Bの品質はどうですか。
    labels: 非常に悪い | 悪い | やや悪い | ほぼ同じ | やや良い | 良い | 非常に良い
  mushra:
    question: 基準音声と比べて、各音声の品質を評価してください。そのうちの一つは基準音声と同じものです。
    labels: *quality
  sliders:
    question: 各音声の品質を評価してください。
    labels: *quality
prompts:
  level: この声が聞きやすいように、音量を調節してください。
  answer-1: 確認です。1番を選んでください。
  answer-2: 確認です。2番を選んでください。
  answer-3: 確認です。3番を選んでください。
  answer-4: 確認です。4番を選んでください。
  answer-5: 確認です。5番を選んでください。
  lowest: 確認です。このスライダーを、0にしてください。
  highest: 確認です。このスライダーを、100にしてください。
texts:
  title: 聴取実験
  no_script: この実験にはJavaScriptが必要です。
  preview: プレビューです。回答は保存されません。
  next: 次へ
  play: 再生
  optional: （任意）
  listener_code: 参加者コード
  saved: 回答はその都度保存されます。

  duration: 所要時間は約{minutes}分です。
  needs_headphones: 静かな場所で、ヘッドホンを着けて行ってください。
  needs_quiet: 静かな場所で行ってください。
  consent: "短い音声を聞いて評価していただきます。評価、質問への回答、各回答の時刻は、無作為のコードまたはリンクに含まれる\
    参加者IDとともに、研究のために保存されます。参加は任意で、いつでも中止できます。回答の削除を希望される場合は、\
    各ページの下部に表示される参加者コードを実験担当者にお知らせください。"
  agree: 上記を読み、参加に同意します。
  tick_to_begin: 始めるには、チェックを入れてください。
  begin: 開始
  decline: 参加しません

  about_you: あなたについて
  answer_questions: 上の質問にお答えください。
  volume_title: 音量の調節
  volume: この音声を再生し、聞きやすい音量に調節してください。実験が終わるまで音量は変えないでください。
  headphones_title: ヘッドホンの確認
  headphones: 左右それぞれの耳で、音が何回鳴るか数えてください。何度でも再生できます。
  headphones_again: 正しくありませんでした。ヘッドホンの左右を確認してください。{attempts}回中{attempt}回目です。
  left_ear: 左耳で聞こえた回数
  right_ear: 右耳で聞こえた回数
  count_both: 左右それぞれの回数を選んでください。

  practice: 練習 {trial} / {trials}
  trial: 本番 {trial} / {trials}
  practice_note: 練習の回答は集計されません。
  test_starts: ここから本番です。
  obey: 音声で回答を指示された場合は、その指示に従ってください。
  reference: 基準音声
  sample: 評価音声
  your_answer: あなたの回答
  hear_clip: 音声を最後まで聞いてください。
  hear_both: 両方の音声を最後まで聞いてください。
  choose_answer: 回答を選んでください。
  rating_of: "{clip}の評価"
  loop: 繰り返し再生
  keep_place: 切り替えても再生位置を保つ
  play_first: 音声を再生すると、そのスライダーを動かせます。
  still_to_hear: 未再生：{clips}
  still_to_rate: 未評価：{clips}
  keys_scale: キー操作：{letters}で再生 · 1〜{last}で回答 · Enterで次へ
  keys_sliders: キー操作：{letters}で再生 · ← →で1ずつ、↑ ↓で10ずつ移動 · Enterで次へ

  comment_title: 評価は以上です
  comment: ご意見があればお書きください。（任意）
  finish: 終了
  thanks: ありがとうございました
  finished: 実験は終了しました。
  failed_title: この実験は両耳で聞く必要があります
  failed: ヘッドホンの確認ができなかったため、ここで終了します。ご協力ありがとうございました。
  declined: 参加しないことを選択されました。情報は何も保存されていません。
  closed: この実験は受付を終了しました。
  full: この実験は定員に達しました。
  erased: あなたの回答は削除されたため、ここで終了します。
  damaged: これまでの回答を読み込めないため、続行できません。参加者コードを実験担当者にお知らせください。
  your_code: 完了コード
  redirecting: まもなく元のサイトに戻ります。
  go_back: 今すぐ戻る
  close_page: このページは閉じてかまいません。
  new_sitting: 次の参加者を開始
  new_sitting_confirm: この参加者の実験を途中で終え、次の参加者を開始しますか。

  loading_failed: 実験を読み込めません。再試行しています…
  saving_failed: 回答はまだ保存されていません。ページを開いたままお待ちください。再試行しています…
  not_saved: この回答は保存されませんでした。
  already_answered: このページは回答済みです。最初の回答が有効です。
  not_current: このページは現在のページではありません。
  not_an_answer: このページへの回答として正しくありません。
  listen_first: すべての音声を聞いてから回答してください。
  too_long: 回答が長すぎます。短くしてください。
  id_too_long: リンクに含まれる参加者IDが長すぎます。
  bad_link: このリンクは無効です。最後までコピーされているか確認してください。
  shut_out: サーバーへのアクセスが拒否されたため、テストを続けられません。実験担当者にお知らせください。
  no_storage: サーバーに回答を保存できないため、この実験は受け付けていません。
  storage_failed: サーバーの保存先に接続できません。もう一度試すか、実験担当者にお知らせください。
