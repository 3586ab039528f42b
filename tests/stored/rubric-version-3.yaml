version: 3
questions:
  問1:
    criteria:
      kanji:
        scores: [0, 2]
        key: {accept: [専門], spelling: exact}
      term:
        scores: [0, 1]
        key: {accept: [光合成, こうごうせい], spelling: loose}
      reading:
        scores: [0, 1]
        key: {accept: [おだ]}
