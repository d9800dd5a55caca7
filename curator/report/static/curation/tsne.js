// Exact t-SNE (van der Maaten and Hinton, 2008), for the few hundred rows that the page maps.
// It runs here because a run cannot spare the seconds that it takes in Python.

/** A row's neighbours as probabilities, with the width found by bisection on their entropy. */
function computeAffinities(distances, self, perplexity) {
  const nearest = d3.min(distances, (distance, index) => (index === self ? NaN : distance));
  let [low, high] = [-30, 30];
  let probabilities;
  for (let step = 0; step < 20; step++) {
    const precision = Math.exp((low + high) / 2);
    let [total, spread] = [0, 0];
    probabilities = distances.map((distance, index) => {
      const weight = index === self ? 0 : Math.exp((nearest - distance) * precision);
      total += weight;
      spread += weight * (distance - nearest);
      return weight;
    });
    probabilities = probabilities.map((weight) => weight / total);
    if (Math.log(total) + (precision * spread) / total > Math.log(perplexity))
      low = (low + high) / 2;
    else high = (low + high) / 2;
  }
  return probabilities;
}

function computeTsne(points, steps = 400) {
  const count = points.length;
  const perplexity = Math.min(30, (count - 1) / 3);
  const getSquaredDistance = (first, second) =>
    first.reduce((sum, value, index) => sum + (value - second[index]) ** 2, 0);
  const conditionals = points.map((first, index) =>
    computeAffinities(
      Float64Array.from(points, (second) => getSquaredDistance(first, second)),
      index,
      perplexity,
    ),
  );
  const jointProbabilities = conditionals.map((row, i) =>
    row.map((value, j) => (value + conditionals[j][i]) / (2 * count)),
  );
  const random = d3.randomNormal.source(d3.randomLcg(0))(0, 1e-4);
  const embedding = Float64Array.from({ length: 2 * count }, random);
  const velocity = new Float64Array(2 * count);
  const gain = new Float64Array(2 * count).fill(1);
  for (let step = 0; step < steps; step++) {
    const { attraction, repulsion, total } = computeGradientTerms(embedding, jointProbabilities);
    const [exaggeration, momentum] = step < 100 ? [12, 0.5] : [1, 0.8];
    embedding.forEach((_, index) => {
      const gradient = 4 * (exaggeration * attraction[index] - repulsion[index] / total);
      gain[index] =
        gradient * velocity[index] < 0 ? gain[index] + 0.2 : Math.max(gain[index] * 0.8, 0.01);
      velocity[index] =
        momentum * velocity[index] - Math.min(count / 4, 50) * gain[index] * gradient;
      embedding[index] += velocity[index];
    });
  }
  return points.map((_, index) => [embedding[2 * index], embedding[2 * index + 1]]);
}

function computeGradientTerms(embedding, jointProbabilities) {
  const attraction = new Float64Array(embedding.length);
  const repulsion = new Float64Array(embedding.length);
  let total = 0;
  for (let i = 0; i < embedding.length; i += 2) {
    const rowProbabilities = jointProbabilities[i / 2];
    for (let j = 0; j < embedding.length; j += 2) {
      const dx = embedding[i] - embedding[j];
      const dy = embedding[i + 1] - embedding[j + 1];
      const similarity = 1 / (1 + dx * dx + dy * dy);
      total += similarity;
      attraction[i] += rowProbabilities[j >> 1] * similarity * dx;
      attraction[i + 1] += rowProbabilities[j >> 1] * similarity * dy;
      repulsion[i] += similarity * similarity * dx;
      repulsion[i + 1] += similarity * similarity * dy;
    }
  }
  return { attraction, repulsion, total: total - jointProbabilities.length };
}
