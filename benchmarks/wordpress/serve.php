<?php
// The router for `php -S`. It keeps each page until the next edit, as a caching plugin would.
$file = $_SERVER['DOCUMENT_ROOT'] . parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH);
if (is_file($file) && !str_ends_with($file, '.php')) {
    return false;
}
$copy = getenv('WP_FOLDER') . '/cache/' . md5($_SERVER['HTTP_HOST'] . $_SERVER['REQUEST_URI']);
if (is_file($copy)) {
    readfile($copy);
    exit;
}
$_SERVER['SCRIPT_NAME'] = $_SERVER['PHP_SELF'] = '/index.php';
unset($_SERVER['PATH_INFO']);
define('WP_USE_THEMES', true);
require __DIR__ . '/config.php';
require ABSPATH . 'wp-settings.php';
wp();
ob_start();
require ABSPATH . WPINC . '/template-loader.php';
if (http_response_code() == 200 && preg_grep('~^content-type: text/html~i', headers_list())) {
    file_put_contents($copy, ob_get_contents());
}
