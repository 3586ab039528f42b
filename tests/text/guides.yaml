# Marking guides, and what each should give. They are synthetic and model-labelled.
- guide: |-
    【採点基準】（6点満点）
    ① 祖父の死を受け入れられずにいたことが書かれている。…2点
    ② 形見の時計が動き出したことにふれている。…2点
    ③ 「前向き」「希望」など、心情の変化が書かれている。…2点
    ※③は②ができている場合のみ得点を与える。
    ※文末が「から」「ため」でないものは1点減点。
    ※誤字・脱字は1か所につき1点減点。
  top: 6
  claims:
  - {text: 祖父の死を受け入れられずにいた。, points: 2}
  - {text: 形見の時計が動き出した。, points: 2}
  - text: 前向き。
    points: 2
    also: [希望。]
    only_if: [2]
  rules:
  - ends_with: [から, ため]
    penalty: 1
  judged: [誤字・脱字は1か所につき1点減点]

- guide: |-
    次の①〜③のうち、いずれか2つが書けていればよい（各2点）。
    ①輸送費が安い
    ②大量の貨物を運べる
    ③二酸化炭素の排出が少ない
    「便利だから」は不可。
  top: 4
  claims:
  - text: 輸送費が安い。
    points: 2
    reject: [便利だから]
    group: A
    at_most: 4
  - text: 大量の貨物を運べる。
    points: 2
    reject: [便利だから]
    group: A
    at_most: 4
  - text: 二酸化炭素の排出が少ない。
    points: 2
    reject: [便利だから]
    group: A
    at_most: 4

- guide: |-
    以下のうち2つ（1つにつき1点、最大2点）
    ・ふっとう石を入れる
    ・試験管の口を人に向けない
    ・保護めがねをかける
  top: 2
  claims:
  - {text: ふっとう石を入れる。, group: A, at_most: 2}
  - {text: 試験管の口を人に向けない。, group: A, at_most: 2}
  - {text: 保護めがねをかける。, group: A, at_most: 2}

- guide: A：日光が当たること（1点）　B：デンプンができること（2点）　Aがない場合、Bは0点。
  top: 3
  claims:
  - 日光が当たる。
  - text: デンプンができる。
    points: 2
    only_if: [1]

- guide: |-
    3点：需要が増えて価格が上がることを説明している。
    1点：価格が上がることのみ書いている。
    0点：上記以外。
  top: 3
  claims:
  - text: 需要が増えて価格が上がる。
    points: 3
    partly:
    - {text: 価格が上がる。, points: 1}

- guide: 「蒸散」「気孔」の2語を必ず使うこと。使っていない場合は1語につき1点減点。気孔から水が出ていくことが書けていれば3点。40字を超えたものは0点。
  top: 3
  claims:
  - {text: 気孔から水が出ていく。, points: 3}
  rules:
  - required_words: [蒸散, 気孔]
    each: true
    penalty: 1
  - {max_length: 40, count: characters, penalty: zero}

- guide: (1) 年貢を安定して集めるため（2点） (2) 一揆を防ぐため（2点）　同意可。(2)のみは0点。
  top: 4
  claims:
  - {text: 年貢を安定して集める。, points: 2}
  - text: 一揆を防ぐ。
    points: 2
    only_if: [1]

- guide: 水にとけにくいという性質を書いていれば正解。「水にとけない」も可。「空気より軽い」は不可。
  top: 2
  claims:
  - text: 水にとけにくい。
    points: 2
    also: [水にとけない。]
    reject: [空気より軽い]

- guide: 冬の季節風（北西の風）が日本海で水蒸気を含むこと…2点／山地にぶつかって雪を降らせること…2点
  top: 4
  claims:
  - text: 冬の季節風が日本海で水蒸気を含む。
    points: 2
    also: [北西の風が日本海で水蒸気を含む。]
  - {text: 山地にぶつかって雪を降らせる。, points: 2}

- guide: 「温度が上がる」「体積が増える」の両方が書けて2点。どちらか一方のみは1点。
  top: 2
  claims: [温度が上がる。, 体積が増える。]

- guide: 筆者が科学を万能ではないと考えていることを押さえている（3点）。本文をそのまま抜き出しただけのものは2点減点。30字未満は0点。句点のないものは−1点。図を使った場合は別途協議する。
  top: 3
  claims:
  - {text: 筆者が科学を万能ではないと考えている。, points: 3}
  rules:
  - {min_length: 30, count: characters, penalty: zero}
  - {full_stop: true, penalty: 1}
  judged: [本文をそのまま抜き出しただけのものは2点減点]
  unread: [図を使った場合は別途協議する]

- guide: |-
    要素1　関税自主権がなかった（2点）
    要素2　領事裁判権（治外法権）を認めた（2点）
    「不平等だった」だけの場合は1点とする。
  top: 4
  claims:
  - {text: 関税自主権がなかった。, points: 2}
  - text: 領事裁判権を認めた。
    points: 2
    also: [治外法権を認めた。]
    partly:
    - {text: 不平等だった。, points: 1}

- guide: |-
    ①原因（2点）
    　森林が伐採されたことを指摘している。
    ②結果（2点）
    　土砂崩れが増えたことを指摘している。
  top: 4
  claims:
  - {text: 森林が伐採された。, points: 2}
  - {text: 土砂崩れが増えた。, points: 2}

- guide: |-
    ア　対頂角が等しいことを示している　1点
    イ　2組の角がそれぞれ等しいことを述べている　2点
    イはアが正しいときのみ加点する。
  top: 3
  claims:
  - 対頂角が等しい。
  - text: 2組の角がそれぞれ等しい。
    points: 2
    only_if: [1]

- guide: プレートが沈み込むこと、ひずみがたまることの2点が書けていること。各2点。
  top: 4
  claims:
  - {text: プレートが沈み込む。, points: 2}
  - {text: ひずみがたまる。, points: 2}

- guide: 正答の条件は次の2つとする。①景観を守るという目的が書かれていること。②看板の色を制限することが書かれていること。
  top: 4
  claims:
  - {text: 景観を守る。, points: 2}
  - {text: 看板の色を制限する。, points: 2}

- guide: 「摩擦が小さくなる」または「すべりやすくなる」という内容であれば可。
  top: 1
  claims:
  - text: 摩擦が小さくなる。
    also: [すべりやすくなる。]

- guide: 光合成にふれていれば1点、酸素が発生することが書けていればさらに1点。
  top: 2
  model_answers: [水草が光合成を行い、酸素が発生したから。]
  claims: [光合成を行う。, 酸素が発生する。]

- guide: |-
    ○ 金属は熱を伝えやすい（2点）
    △ 金属は熱くなる（1点）
    × 金属はかたい
  top: 2
  claims:
  - text: 金属は熱を伝えやすい。
    points: 2
    partly:
    - {text: 金属は熱くなる。, points: 1}
    reject: [金属はかたい]

- guide: 血液中の酸素を全身に運ぶはたらきが書けている（2点）。「酸素」の語がないものは1点減点。指定字数の半分以下は0点。
  top: 2
  prompt: 40字以内で書きなさい。
  claims:
  - {text: 血液中の酸素を全身に運ぶ。, points: 2}
  rules:
  - required_words: [酸素]
    penalty: 1
  - {min_length: 21, count: characters, penalty: zero}

- guide: |-
    Award 1 mark for any two of:
    - the particles gain (kinetic) energy
    - particles move faster / more quickly
    - collisions are more frequent
    Do not accept 'particles expand'. Max 2 marks.
  top: 2
  claims:
  - text: The particles gain kinetic energy.
    also: [The particles gain energy.]
    reject: [particles expand]
    group: A
    at_most: 2
  - text: Particles move faster.
    also: [Particles move more quickly.]
    reject: [particles expand]
    group: A
    at_most: 2
  - text: Collisions are more frequent.
    reject: [particles expand]
    group: A
    at_most: 2

- guide: |-
    1. Light is absorbed by chlorophyll (1)
    2. Glucose is produced (1) ALLOW sugar for glucose
    3. Oxygen is released (1) IGNORE air
    MP3 is dependent on MP2.
  top: 3
  claims:
  - Light is absorbed by chlorophyll.
  - text: Glucose is produced.
    also: [Sugar is produced.]
  - text: Oxygen is released.
    reject: [air]
    only_if: [2]

- guide: |-
    2 marks: explains that the Treaty forced Germany to pay reparations and that this caused resentment.
    1 mark: mentions reparations only.
    0 marks: no relevant response.
  top: 2
  claims: [The Treaty forced Germany to pay reparations., This caused resentment.]

- guide: Award 1 mark for stating that demand exceeds supply, and 1 mark for explaining that the price rises. Deduct 1 mark if the answer is over 50 words. Spelling is not assessed.
  top: 2
  claims: [Demand exceeds supply., The price rises.]
  rules:
  - {max_length: 50, count: words, penalty: 1}

- guide: The answer should mention that Macbeth feels guilty (2 marks). "He is sad" alone gets 1 mark. Do not credit answers that simply copy the text.
  top: 2
  claims:
  - text: Macbeth feels guilty.
    points: 2
    partly:
    - {text: He is sad., points: 1}
  unread: [Do not credit answers that simply copy the text]

- guide: |-
    • ice is less dense than water ✓
    • (so) it floats ✓
    Accept "ice is lighter than water". Reject "ice has no weight".
  top: 2
  claims:
  - text: Ice is less dense than water.
    also: [Ice is lighter than water.]
  - text: It floats.
    reject: [ice has no weight]

- guide: 'One mark each for any three of the following, up to a maximum of 3 marks: cheap labour; access to ports; low taxes; large local market.'
  top: 3
  claims:
  - {text: Cheap labour., group: A, at_most: 3}
  - {text: Access to ports., group: A, at_most: 3}
  - {text: Low taxes., group: A, at_most: 3}
  - {text: Large local market., group: A, at_most: 3}

- guide: Identifies that the current decreases [1]; because resistance increases [1] (only if the first mark is awarded). Must use the word "resistance"; otherwise deduct 1 mark.
  top: 2
  claims:
  - The current decreases.
  - text: Resistance increases.
    only_if: [1]
  rules:
  - required_words: [resistance]
    penalty: 1

- guide: |-
    a) Reference to evaporation (1 mark)
    b) Idea that heat/energy is taken from the skin (1 mark)
    Quality of written communication (1 mark)
  top: 3
  model_answers: ['Sweat evaporates, and this takes heat from the skin.']
  claims:
  - text: Sweat evaporates.
    also: [Evaporation.]
  - text: Heat is taken from the skin.
    also: [Energy is taken from the skin.]
  judged: [Quality of written communication (1 mark)]

- guide: |-
    Causes (max 1 mark):
    - heavy rain fell
    - snow melted
    Effects (max 2 marks):
    - homes were flooded (1)
    - crops were lost (1)
    - roads were closed (1)
  top: 3
  claims:
  - {text: Heavy rain fell., group: A, at_most: 1}
  - {text: Snow melted., group: A, at_most: 1}
  - {text: Homes were flooded., group: B, at_most: 2}
  - {text: Crops were lost., group: B, at_most: 2}
  - {text: Roads were closed., group: B, at_most: 2}

- guide: |-
    Full credit (2 points): The student states that the moon reflects sunlight.
    Partial credit (1 point): The student says the light comes from the sun.
    No credit: The student says the moon makes its own light.
  top: 2
  claims:
  - text: The moon reflects sunlight.
    points: 2
    partly:
    - {text: The light comes from the sun., points: 1}
    reject: [the moon makes its own light]

- guide: |-
    M1 enzymes are denatured;
    M2 active site changes shape / substrate no longer fits;
    NOT enzymes are killed
  top: 2
  claims:
  - text: Enzymes are denatured.
    reject: [enzymes are killed]
  - text: Active site changes shape.
    also: [Substrate no longer fits.]

- guide: Give 2 marks if the answer says that the narrator is jealous of her sister (accept envious). Give 1 mark if it says only that she is upset. Use your judgement for borderline cases.
  top: 2
  claims:
  - text: The narrator is jealous of her sister.
    points: 2
    also: [Envious.]
    partly:
    - {text: She is upset., points: 1}
  unread: [Use your judgement for borderline cases]

- guide: 'Any two from: wear goggles, tie hair back, use a heatproof mat (1 mark each)'
  top: 2
  claims:
  - {text: Wear goggles., group: A, at_most: 2}
  - {text: Tie hair back., group: A, at_most: 2}
  - {text: Use a heatproof mat., group: A, at_most: 2}

- guide: 自分の立場を明確にしている（2点）。理由を具体的に述べている（3点）。二段落構成でないものは2点減点。
  top: 5
  judged: [自分の立場を明確にしている（2点）, 理由を具体的に述べている（3点）, 二段落構成でないものは2点減点]

- guide: ①少子高齢化が進む（2点）②社会保障費が増える（2点）※①がなく②だけの場合は1点。「お金がかかる」など具体性に欠けるものは不可。60字以内。字数超過は1点減点。
  top: 4
  claims:
  - {text: 少子高齢化が進む。, points: 2}
  - text: 社会保障費が増える。
    points: 2
    reject: [お金がかかる]
  rules:
  - {max_length: 60, count: characters, penalty: 1}
  unread: [①がなく②だけの場合は1点]

- guide: 表現の自由が憲法で保障されていることが書けていれば可。
  top: 2
  claims:
  - {text: 表現の自由が憲法で保障されている。, points: 2}

- guide: |-
    ①「産業革命」の語を用いて、工場で大量生産が始まったことを説明している（3点）
    ②原料の供給地と市場を求めたことを説明している（3点）。どちらか一方のみは1点。
  top: 6
  claims:
  - {text: 工場で大量生産が始まった。, points: 3}
  - text: 原料の供給地と市場を求めた。
    points: 3
    partly:
    - {text: 原料の供給地を求めた。, points: 1}
    - {text: 原料の市場を求めた。, points: 1}
  judged: [「産業革命」の語を用いて]

- guide: |-
    ・水蒸気が冷やされる（凝結する）…1点
    ・水滴になる（「水になる」も可）…1点
    ・「湯気」は誤り
  top: 2
  claims:
  - text: 水蒸気が冷やされる。
    also: [水蒸気が凝結する。]
  - text: 水滴になる。
    also: [水になる。]
    reject: [湯気]

- guide: |-
    ① 主人公が友人に謝れなかったこと（2点）
    ② それを後悔していること（3点。①がなければ与えない）
    ③ 文末が「〜気持ち。」になっていない場合は1点減点
  top: 5
  claims:
  - {text: 主人公が友人に謝れなかった。, points: 2}
  - text: それを後悔している。
    points: 3
    only_if: [1]
  rules:
  - ends_with: [気持ち]
    penalty: 1

- guide: 「塩化コバルト紙」「赤色に変わる」の2つが書けて完答。
  top: 2
  claims:
  - text: 塩化コバルト紙。
    only_if: [2]
  - text: 赤色に変わる。
    only_if: [1]

- guide: 電流の向きが逆になることと、磁界の向きが変わらないことの両方に触れて3点。片方のみ1点。
  top: 3
  claims:
  - text: 電流の向きが逆になる。磁界の向きが変わらない。
    points: 3
    partly:
    - {text: 電流の向きが逆になる。, points: 1}
    - {text: 磁界の向きが変わらない。, points: 1}

- guide: 農業の機械化（2点）、兼業農家の増加（2点）について書かれていればよい。
  top: 4
  claims:
  - {text: 農業が機械化する。, points: 2}
  - {text: 兼業農家が増加する。, points: 2}

- guide: |-
    (a) 国民が裁判に参加すること [2点]
    (b) 司法への理解（信頼）が深まること [2点]
    (b)は(a)が書けている場合に限り加点。
    指定語句「国民」「理解」を使っていないものは、それぞれ1点減点。
  top: 4
  claims:
  - {text: 国民が裁判に参加する。, points: 2}
  - text: 司法への理解が深まる。
    points: 2
    also: [司法への信頼が深まる。]
    only_if: [1]
  rules:
  - required_words: [国民, 理解]
    each: true
    penalty: 1

- guide: |-
    以下の観点で採点する。
    1. 標高が高いことに言及（1点）
    2. 夏でも涼しいことに言及（1点）
    3. 他の産地と出荷時期をずらせることに言及（2点）
    意味が通らない文は0点。
  top: 4
  claims:
  - 標高が高い。
  - 夏でも涼しい。
  - {text: 他の産地と出荷時期をずらせる。, points: 2}
  judged: [意味が通らない文は0点]

- guide: 対照実験であることが分かればよい。「比べるため」でも正解とする。「確かめるため」だけでは不十分。
  top: 2
  claims:
  - text: 対照実験である。
    points: 2
    also: [比べる。]
    reject: [確かめるため]

- guide: ボルトが熱で膨張したから、という趣旨であれば正解（2点）。「熱くなったから」は1点。50字を超える場合、または20字に満たない場合は2点減点。
  top: 2
  claims:
  - text: ボルトが熱で膨張した。
    points: 2
    partly:
    - {text: 熱くなった。, points: 1}
  rules:
  - {min_length: 20, max_length: 50, count: characters, penalty: 2}

- guide: |-
    次のいずれかに触れていれば2点。
    ・人件費が安い
    ・土地が安い
  top: 2
  claims:
  - text: 人件費が安い。
    points: 2
    also: [土地が安い。]

- guide: ①気温が高い（1点）、②降水量が多い（1点）。①②の両方で満点。
  top: 2
  claims: [気温が高い。, 降水量が多い。]

- guide: 1 mark for identifying that the bulb is dimmer. 1 mark for explaining that the voltage is shared between the bulbs. The second mark can only be awarded if the first is given. Do not accept "the electricity is used up".
  top: 2
  claims:
  - The bulb is dimmer.
  - text: The voltage is shared between the bulbs.
    reject: [the electricity is used up]
    only_if: [1]

- guide: |-
    Award one mark for each of the following points, up to a maximum of three:
    (i) the Nile flooded every year
    (ii) the floods left fertile silt
    (iii) the river was used for transport (accept trade)
    (iv) it provided drinking water
  top: 3
  claims:
  - {text: The Nile flooded every year., group: A, at_most: 3}
  - {text: The floods left fertile silt., group: A, at_most: 3}
  - text: The river was used for transport.
    also: [Trade.]
    group: A
    at_most: 3
  - {text: It provided drinking water., group: A, at_most: 3}

- guide: Mentions that Scout learns to see things from Boo's point of view (2 marks); 1 mark for "she grows up". Answers longer than 60 words lose 1 mark. Deduct 1 mark for poor spelling.
  top: 2
  claims:
  - text: Scout learns to see things from Boo's point of view.
    points: 2
    partly:
    - {text: She grows up., points: 1}
  rules:
  - {max_length: 60, count: words, penalty: 1}
  judged: [Deduct 1 mark for poor spelling]

- guide: Students must state that mass is conserved (1 point) and explain that gas escaped from the flask (2 points). Accept "carbon dioxide left" for the second point. No credit for "mass was destroyed".
  top: 3
  claims:
  - Mass is conserved.
  - text: Gas escaped from the flask.
    points: 2
    also: [Carbon dioxide left.]
    reject: [mass was destroyed]

- guide: |-
    - Water moves by osmosis [1]
    - from high to low water potential [1]
    - through a partially permeable membrane [1] (allow semi-permeable)
    [Total: 3]
  claims:
  - Water moves by osmosis.
  - From high to low water potential.
  - text: Through a partially permeable membrane.
    also: [Semi-permeable.]

- guide: Either the ice melts or the water expands (1 mark)
  top: 1
  claims:
  - text: The ice melts.
    also: [The water expands.]

- guide: |-
    Score 2: The response explains that friction slows the cart and converts energy to heat.
    Score 1: The response explains only one of these.
    Score 0: The response is incorrect or irrelevant.
  top: 2
  claims:
  - text: Friction slows the cart and converts energy to heat.
    points: 2
    partly:
    - {text: Friction slows the cart., points: 1}
    - {text: Converts energy to heat., points: 1}

- guide: |-
    ①父の言葉で、自分の未熟さに気づいたことが書けている。（3点）
    　※「父に叱られた」のみは1点。
    ②家業を継ぐ決意をしたことが書けている。（2点）
    　※②は①が正解の場合のみ加点する。
    「〜こと。」で終わっていないものは1点減点。
  top: 5
  claims:
  - text: 父の言葉で、自分の未熟さに気づいた。
    points: 3
    partly:
    - {text: 父に叱られた。, points: 1}
  - text: 家業を継ぐ決意をした。
    points: 2
    only_if: [1]
  rules:
  - ends_with: [こと]
    penalty: 1

- guide: |-
    次の3点のうち2点以上が書けていれば満点（4点）。1点のみは2点。
    ア．地価が高い
    イ．交通渋滞が起こる
    ウ．ごみが増える
  top: 4
  claims:
  - {text: 地価が高い。, points: 2, group: A, at_most: 4}
  - {text: 交通渋滞が起こる。, points: 2, group: A, at_most: 4}
  - {text: ごみが増える。, points: 2, group: A, at_most: 4}

- guide: 「銅が酸素と結びついた（化合した、酸化した）」ことが書けていれば2点。「質量が増えた」のみは不可。化学式で書いてもよい。
  top: 2
  claims:
  - text: 銅が酸素と結びついた。
    points: 2
    also: [銅が酸素と化合した。, 銅が酸素と酸化した。]
    reject: [質量が増えた]

- guide: 豊臣秀吉が百姓から武器を取り上げた（2点）＋一揆を防ごうとした（2点）。「刀狩」の語がなければ1点減点。誤字は減点しない。
  top: 4
  claims:
  - {text: 豊臣秀吉が百姓から武器を取り上げた。, points: 2}
  - {text: 一揆を防ごうとした。, points: 2}
  rules:
  - required_words: [刀狩]
    penalty: 1

- guide: |-
    心拍数が増えることに触れている：2点
    筋肉に多くの酸素を送るためであることに触れている：2点
    （「息が切れる」は加点しない）
  top: 4
  claims:
  - {text: 心拍数が増える。, points: 2}
  - text: 筋肉に多くの酸素を送る。
    points: 2
    reject: [息が切れる]

- guide: 配点4点。①背景（戦争で男性の働き手が減った）2点、②結果（女性の社会進出が進んだ）2点。
  top: 4
  claims:
  - {text: 戦争で男性の働き手が減った。, points: 2}
  - {text: 女性の社会進出が進んだ。, points: 2}

- guide: ビタミンCが熱に弱いこと、または水に溶けやすいことのどちらかが書けていれば2点。
  top: 2
  claims:
  - text: ビタミンCが熱に弱い。
    points: 2
    also: [水に溶けやすい。]

- guide: 「から」「ので」など理由を表す文末でないものは1点減点。地層が下から順に堆積することを述べていること。
  top: 2
  claims:
  - {text: 地層が下から順に堆積する。, points: 2}
  rules:
  - ends_with: [から, ので, ため]
    penalty: 1

- guide: |-
    ①葉の裏側に気孔が多いこと…2点
    「葉の裏」だけで気孔に触れていないものは1点。
    ②蒸散がさかんであること…1点（①ができていなくても可）
  top: 3
  claims:
  - text: 葉の裏側に気孔が多い。
    points: 2
    partly:
    - {text: 葉の裏。, points: 1}
  - 蒸散がさかんである。

- guide: |-
    Award 1 mark for each point, max 3:
    1) Blood carries oxygen to the muscles
    2) Muscles respire faster (or need more energy)
    3) Carbon dioxide must be removed
    Do not accept: 'to keep fit', 'because you are tired'.
    Point 2 requires point 1.
  top: 3
  claims:
  - text: Blood carries oxygen to the muscles.
    reject: [to keep fit, because you are tired]
  - text: Muscles respire faster.
    also: [Muscles need more energy.]
    reject: [to keep fit, because you are tired]
    only_if: [1]
  - text: Carbon dioxide must be removed.
    reject: [to keep fit, because you are tired]

- guide: Explains that the price will fall (1 mark) because supply has increased (1 mark). Max 1 mark if no reason is given.
  top: 2
  claims: [The price will fall., Supply has increased.]
  unread: [Max 1 mark if no reason is given]

- guide: 'Accept any one of: the wire gets hot; the fuse melts; the circuit breaks. (1 mark)'
  top: 1
  claims:
  - text: The wire gets hot.
    also: [The fuse melts., The circuit breaks.]

- guide: 'Point A (2 marks): Plates move apart. Point B (1 mark): Magma rises to fill the gap. B only counts if A is awarded. Don''t accept "earthquakes".'
  top: 3
  claims:
  - {text: Plates move apart., points: 2}
  - text: Magma rises to fill the gap.
    reject: [earthquakes]
    only_if: [1]

- guide: |-
    * Light travels faster than sound - 2 marks
    * Partial: light is fast - 1 mark
    * Must include the words 'light' and 'sound' (-1 mark for each missing word)
  top: 2
  claims:
  - text: Light travels faster than sound.
    points: 2
    partly:
    - {text: Light is fast., points: 1}
  rules:
  - required_words: [light, sound]
    each: true
    penalty: 1

- guide: ①「自分は一人ではない」と気づいたこと（3点）、②仲間への感謝の気持ち（2点）の二点が書けていること。②は「ありがたい」「うれしい」でも可。①がないものは②が書けていても0点。文末が「〜から。」でないものは1点減点。
  top: 5
  model_answers: [自分は一人ではないと気づき、仲間に感謝したから。]
  claims:
  - {text: 自分は一人ではないと気づいた。, points: 3}
  - text: 仲間に感謝した。
    points: 2
    also: [ありがたい。, うれしい。]
    only_if: [1]
  rules:
  - ends_with: [から]
    penalty: 1

- guide: |-
    次のア〜ウから二つ書けていれば4点、一つなら2点。
    ア 工業用水が得やすい
    イ 原料の輸入に便利である
    ウ 広い用地がある
  top: 4
  claims:
  - {text: 工業用水が得やすい。, points: 2, group: A, at_most: 4}
  - {text: 原料の輸入に便利である。, points: 2, group: A, at_most: 4}
  - {text: 広い用地がある。, points: 2, group: A, at_most: 4}

- guide: |-
    【正答の条件】
    次の(a)(b)を満たしているもの。
    (a) 温度が高いほど溶ける量が多いことを記述している。
    (b) 食塩は温度による差が小さいことを記述している。
    【準正答】(a)のみ満たしているもの（1点）
  top: 2
  claims: [温度が高いほど溶ける量が多い。, 食塩は温度による差が小さい。]

- guide: |-
    ・「関税」という語を使っていること（1点）
    ・国内の産業を守るため、という内容（2点）
    ・「もうけるため」「お金のため」は認めない。
    ・字数（30字以内）を超えた場合は0点。
  top: 3
  claims:
  - 関税。
  - text: 国内の産業を守る。
    points: 2
    reject: [もうけるため, お金のため]
  rules:
  - {max_length: 30, count: characters, penalty: zero}

- guide: |-
    うすい塩酸を加えると気体が発生する。→2点
    「とける」のみ→1点
    「あわが出る」→2点
  top: 2
  claims:
  - text: うすい塩酸を加えると気体が発生する。
    points: 2
    also: [あわが出る。]
    partly:
    - {text: とける。, points: 1}

- guide: |-
    1 太陽の南中高度が高い（1点）
    2 昼の長さが長い（1点）
    ※ 1、2は順不同。
    ※ 「太陽に近いから」は誤答。
  top: 2
  claims:
  - text: 太陽の南中高度が高い。
    reject: [太陽に近いから]
  - 昼の長さが長い。

- guide: Aの要素：「武士の不満」が書けている（2点）　Bの要素：「徳政令の失敗」が書けている（2点）
  top: 4
  model_answers: [武士の不満が高まり、徳政令も失敗したから。]
  claims:
  - {text: 武士の不満が高まる。, points: 2}
  - text: 徳政令が失敗する。
    points: 2
    also: [徳政令も失敗した。]

- guide: 酸素が不足する（足りなくなる／なくなる）ことが書けていれば2点、二酸化炭素が増えることだけを書いたものは1点、それ以外は0点。
  top: 2
  claims:
  - text: 酸素が不足する。
    points: 2
    also: [酸素が足りなくなる。, 酸素がなくなる。]
    partly:
    - {text: 二酸化炭素が増える。, points: 1}

- guide: 英文の内容（トムが電車に乗り遅れた）が書けていれば2点。時制の誤りは1点減点。つづりの誤りは何か所あっても1点減点とする。
  top: 2
  claims:
  - {text: トムが電車に乗り遅れた。, points: 2}
  judged: [時制の誤りは1点減点, つづりの誤りは何か所あっても1点減点とする]

- guide: |-
    ①原因：都市に人口が集中したこと【2点】
    ②影響：住宅不足や交通渋滞などの問題が起きたこと【2点】
    ・「都市問題」とだけ書いたものは②を1点とする。
    ・40字以上60字以内。範囲外は2点減点。
  top: 4
  claims:
  - {text: 都市に人口が集中した。, points: 2}
  - text: 住宅不足や交通渋滞などの問題が起きた。
    points: 2
    partly:
    - {text: 都市問題。, points: 1}
  rules:
  - {min_length: 40, max_length: 60, count: characters, penalty: 2}

- guide: 「蒸発」「気化」のいずれかの語があれば1点。熱をうばうことに触れていれば、さらに2点を加える。
  top: 3
  model_answers: [汗が蒸発するときに熱をうばうから。]
  claims:
  - text: 汗が蒸発する。
    also: [気化。]
  - {text: 熱をうばう。, points: 2}

- guide: 'Award 1 mark for any two of the following: the soil is fertile, there is a water supply, the land is flat. Do not accept "it is nice". Ignore references to climate.'
  top: 2
  claims:
  - text: The soil is fertile.
    reject: [it is nice, climate]
    group: A
    at_most: 2
  - text: There is a water supply.
    reject: [it is nice, climate]
    group: A
    at_most: 2
  - text: The land is flat.
    reject: [it is nice, climate]
    group: A
    at_most: 2

- guide: The response must identify both that (a) the colonists had no representation in Parliament and (b) they were taxed. 2 points for both, 1 point for either.
  top: 2
  claims: [The colonists had no representation in Parliament., They were taxed.]

- guide: |-
    • Correctly identifies the theme as loyalty (1 pt)
    • Explains that Sam stays with Frodo despite the danger (2 pts)
       - Accept: Sam refuses to leave
       - Not: Sam is a gardener
    Answers must be at least 20 words; shorter answers lose 1 point.
  top: 3
  claims:
  - The theme is loyalty.
  - text: Sam stays with Frodo despite the danger.
    points: 2
    also: [Sam refuses to leave.]
    reject: [Sam is a gardener]
  rules:
  - {min_length: 20, count: words, penalty: 1}

- guide: idea that the acid is neutralised (1); salt and water are formed (1) – both needed; allow H2O for water. Second mark dependent on first.
  top: 2
  claims:
  - The acid is neutralised.
  - text: Salt and water are formed.
    also: [Salt and H2O are formed.]
    only_if: [1]

- guide: 'Look for: (1) the sample was too small; (2) there was no control group. One mark each. Do not penalise spelling. No marks for simply restating the question.'
  top: 2
  claims:
  - The sample was too small.
  - text: There was no control group.
    reject: [restating the question]

- guide: |-
    Mark 1: Heat is transferred by conduction.
    Mark 2: Metal has free (delocalised) electrons. Only award if mark 1 is given.
    Deduct half a mark if the answer does not end with a full stop.
  top: 2
  claims:
  - Heat is transferred by conduction.
  - text: Metal has free delocalised electrons.
    also: [Metal has free electrons.]
    only_if: [1]
  rules:
  - {full_stop: true, penalty: 0.5}

- guide: Full marks (3) for explaining that vaccines make the body produce antibodies. Award 2 marks for "makes you immune" and 1 mark for "stops you getting ill".
  top: 3
  claims:
  - text: Vaccines make the body produce antibodies.
    points: 3
    partly:
    - {text: Makes you immune., points: 2}
    - {text: Stops you getting ill., points: 1}

- guide: States that the Sun's gravity keeps the planet in orbit – 2 marks. 'Gravity' on its own – 1 mark. 'Magnetism' is incorrect.
  top: 2
  claims:
  - text: The Sun's gravity keeps the planet in orbit.
    points: 2
    partly:
    - {text: Gravity., points: 1}
    reject: [Magnetism]

- guide: |-
    1 mark: imports become dearer
    1 mark: exports become cheaper (dependent on the first mark)
    The answer must include the term "exchange rate", or 1 mark is deducted.
  top: 2
  claims:
  - Imports become dearer.
  - text: Exports become cheaper.
    only_if: [1]
  rules:
  - required_words: [exchange rate]
    penalty: 1

- guide: |-
    （１）母の苦労を初めて知ったことが述べられていること。（３点）
    （２）反抗していた自分を恥じる気持ちが述べられていること。（３点）
    　　「悲しい」「つらい」のみの場合は（２）を１点とする。
    （３）文末が「気持ち」で結ばれていないものは１点減点。
  top: 6
  claims:
  - {text: 母の苦労を初めて知った。, points: 3}
  - text: 反抗していた自分を恥じる。
    points: 3
    partly:
    - {text: 悲しい。, points: 1}
    - {text: つらい。, points: 1}
  rules:
  - ends_with: [気持ち]
    penalty: 1

- guide: |-
    次の三つの要素のうち二つが含まれていれば可（一つ２点、上限４点）。
    ・鎖国で外国の情報が少なかった
    ・軍事力に差があった
    ・アヘン戦争で清が敗れたことを知っていた
    「こわかったから」は不可とする。
  top: 4
  claims:
  - text: 鎖国で外国の情報が少なかった。
    points: 2
    reject: [こわかったから]
    group: A
    at_most: 4
  - text: 軍事力に差があった。
    points: 2
    reject: [こわかったから]
    group: A
    at_most: 4
  - text: アヘン戦争で清が敗れたことを知っていた。
    points: 2
    reject: [こわかったから]
    group: A
    at_most: 4

- guide: |-
    a 火山灰が広い範囲に降る　2点
    b 短期間に堆積する　2点
    aが書けていない場合、bの点は与えない。「同じだから」のような曖昧な解答は不可。
  top: 4
  claims:
  - {text: 火山灰が広い範囲に降る。, points: 2}
  - text: 短期間に堆積する。
    points: 2
    reject: [同じだから]
    only_if: [1]

- guide: 「密度が小さい」（「軽い」も可）に触れて2点。「水より」という比較がないものは1点減点。
  top: 2
  claims:
  - text: 密度が小さい。
    points: 2
    also: [軽い。]
  judged: [「水より」という比較がないものは1点減点]

- guide: ①二酸化炭素が水に溶けたこと［2点］　②容器内の気圧が下がったこと［2点］　②は①を書いている場合にのみ加点。指定語句（気圧）を使っていないものは0点。
  top: 4
  claims:
  - {text: 二酸化炭素が水に溶けた。, points: 2}
  - text: 容器内の気圧が下がった。
    points: 2
    only_if: [1]
  rules:
  - required_words: [気圧]
    penalty: zero

- guide: 権力の集中を防ぐ（濫用を防ぐ）…2点、国民の権利（自由）を守る…2点。両方で4点。「三権分立だから」は不可。誤字・脱字は全体で1点減点。
  top: 4
  claims:
  - text: 権力の集中を防ぐ。
    points: 2
    also: [濫用を防ぐ。]
  - text: 国民の権利を守る。
    points: 2
    also: [国民の自由を守る。]
    reject: [三権分立だから]
  judged: [誤字・脱字は全体で1点減点]

- guide: |-
    ◎必須：日本では人件費が上がったこと（2点）
    ◎加点：海外に工場を移したこと（1点）
    ×「不景気」
  top: 3
  claims:
  - {text: 日本では人件費が上がった。, points: 2}
  - text: 海外に工場を移した。
    reject: [不景気]

- guide: 25字以上35字以内で、「筆者は読書を対話だと考えている」という内容が書かれていれば4点。字数が条件に合わないものは採点しない。
  top: 4
  claims:
  - {text: 筆者は読書を対話だと考えている。, points: 4}
  rules:
  - {min_length: 25, max_length: 35, count: characters, penalty: zero}

- guide: |-
    ポイント1：たんぱく質が熱で固まること（2点）
    ポイント2：うま味が外に出ないこと（2点）
    どちらも書けていない場合は0点。ひらがな書きは減点しない。
  top: 4
  claims:
  - {text: たんぱく質が熱で固まる。, points: 2}
  - {text: うま味が外に出ない。, points: 2}

- guide: 「需要が供給を上回る」「買いたい量が売りたい量より多い」など同じ意味であれば正解とする（2点）。需要と供給が逆のものは不可。
  top: 2
  claims:
  - text: 需要が供給を上回る。
    points: 2
    also: [買いたい量が売りたい量より多い。]
  unread: [需要と供給が逆のものは不可]

- guide: 'Award 1 mark each for: the image is upright; the image is virtual; the image is the same size as the object. Maximum 2 marks. Do not accept "the image is real".'
  top: 2
  claims:
  - text: The image is upright.
    reject: [the image is real]
    group: A
    at_most: 2
  - text: The image is virtual.
    reject: [the image is real]
    group: A
    at_most: 2
  - text: The image is the same size as the object.
    reject: [the image is real]
    group: A
    at_most: 2

- guide: |-
    1. Identifies that Lady Macbeth persuades her husband (1 mark).
    2. Explains that she questions his courage (2 marks; 1 mark for "she insults him").
    Point 2 can only be awarded if point 1 is present.
    Deduct 1 mark for answers over 40 words.
  top: 3
  claims:
  - Lady Macbeth persuades her husband.
  - text: She questions his courage.
    points: 2
    partly:
    - {text: She insults him., points: 1}
    only_if: [1]
  rules:
  - {max_length: 40, count: words, penalty: 1}

- guide: Give one mark for mentioning that the Black Death killed many workers and one mark for stating that wages rose as a result. Accept "labour shortage" for the first mark. Do not give credit for describing symptoms.
  top: 2
  claims:
  - text: The Black Death killed many workers.
    also: [Labour shortage.]
  - text: Wages rose as a result.
    reject: [symptoms]

- guide: |-
    Any three from the list below (1 mark each):
    * roots absorb water
    * xylem carries water (to the leaves)
    * water evaporates from the leaves / transpiration
    * stomata open
    NB: ignore "phloem".
  top: 3
  claims:
  - text: Roots absorb water.
    reject: [phloem]
    group: A
    at_most: 3
  - text: Xylem carries water to the leaves.
    also: [Xylem carries water.]
    reject: [phloem]
    group: A
    at_most: 3
  - text: Water evaporates from the leaves.
    also: [Transpiration.]
    reject: [phloem]
    group: A
    at_most: 3
  - text: Stomata open.
    reject: [phloem]
    group: A
    at_most: 3

- guide: |-
    A. The metal expands when heated – 1 mark
    B. The gap stops the rails from buckling (or bending) – 2 marks
    B is only credited if A is given. Spelling mistakes should be ignored.
  top: 3
  claims:
  - The metal expands when heated.
  - text: The gap stops the rails from buckling.
    points: 2
    also: [The gap stops the rails from bending.]
    only_if: [1]

- guide: 'Students should explain that light is refracted (2 points) because it slows down in glass (1 point). Partial credit (1 point) for "light bends". Reject "reflected". Limit: 30 words; longer answers score 0.'
  top: 3
  claims:
  - text: Light is refracted.
    points: 2
    partly:
    - {text: Light bends., points: 1}
  - text: It slows down in glass.
    reject: [reflected]
  rules:
  - {max_length: 30, count: words, penalty: zero}

- guide: |-
    Reference to the higher temperature (1)
    Reference to more frequent collisions (1)
    Accept reverse argument. Do not allow "more collisions" unqualified.
  top: 2
  model_answers: ['The temperature is higher, so collisions are more frequent.']
  claims:
  - text: The temperature is higher.
    also: [The higher temperature.]
  - text: Collisions are more frequent.
    also: [More frequent collisions.]
    reject: [more collisions]
