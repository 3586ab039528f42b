# The demo's question. It is synthetic and model-labelled, as are its answers.
# デモ用の設問です。設問も答案も合成データで、点と根拠はモデルが付けたものです。
version: 1
questions:
  問1:
    prompt: 湿った空気のかたまりが上昇すると、雲ができる。その理由を70字以内で説明しなさい。
    model_answers:
      - 上空ほど気圧が低いため、空気が膨張して温度が下がり、露点に達して水蒸気が水滴に変わるから。
    criteria:
      A:
        description: 上空ほど気圧が低いことを述べている。
        scores: [0, 1]
        key_phrases: [気圧が低い, 気圧が下がる]
      B:
        description: 空気が膨張すること（1点）と、その温度が下がること（1点）を述べている。
        scores: [0, 1, 2]
        key_phrases: [膨張, 温度が下がる]
      C:
        description: 露点に達すること（1点）と、水蒸気が水滴や氷の粒になること（1点）を述べている。
        scores: [0, 1, 2]
        key_phrases: [露点に達する, 水滴に変わる, 凝結]
    rules:
      - max_length: 70
        penalty: 1
      - ends_with: [から, ため]
        penalty: 1
      - full_stop: true
        penalty: 1
