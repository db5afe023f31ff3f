#include "kernels/problems.h"

#include <math.h>

long double gw_element(const gw_view *view, bool wide, size_t row, size_t column) {
    size_t at = row * gw_row_step(view) + column * gw_column_step(view);
    return wide ? ((const double *)view->host)[at] : ((const float *)view->host)[at];
}

long double gw_reference_product(const gw_product *product, size_t i, size_t j, long double *scale) {
    long double sum = product->beta != 0 ? product->beta * gw_element(&product->c, product->wide, i, j) : 0;
    *scale = fabsl(sum);
    for (size_t r = 0; r < product->k && product->alpha != 0; r++) {
        long double term = product->alpha * gw_element(&product->a, product->wide, r, i) *
                           gw_element(&product->b, product->wide, r, j);
        sum += term;
        *scale += fabsl(term);
    }
    return sum;
}

void gw_reference_transform(const gw_transform *transform, size_t frame, size_t bin, long double result[2]) {
    const gw_view in = {.host = transform->in.host, .leading = 2};
    result[0] = result[1] = 0;
    for (size_t i = 0, turn = 0; i < transform->frame; i++, turn = (turn + bin) % transform->frame) {
        double angle = (transform->inverse ? 2 : -2) * M_PI * (double)turn / (double)transform->frame;
        long double real = gw_element(&in, transform->wide, frame * transform->frame + i, 0);
        long double imaginary = gw_element(&in, transform->wide, frame * transform->frame + i, 1);
        result[0] += real * cos(angle) - imaginary * sin(angle);
        result[1] += real * sin(angle) + imaginary * cos(angle);
    }
}
