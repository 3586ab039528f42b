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
