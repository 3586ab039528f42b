version: 2
questions:
  問1:
    aspect: 知識・技能
    criteria:
      B:
        description: 空気が膨張すること（1点）と、その温度が下がること（2点）を述べている。
        scores: [0, 1, 2, 3]
        aspect: thinking
        ignore_words: [もちろん]
        claims:
          - 空気が膨張する。
          - {text: 温度が下がる。, points: 2}
      term:
        scores: [0, 1]
        key: {accept: [光合成, こうごうせい]}
      density:
        scores: [0, 1, 2]
        key: {number: 2.5, unit: g/cm3, tolerance: 0.05, number_alone: 1, any_unit: true}
      chance:
        key: {number: 1/3}
