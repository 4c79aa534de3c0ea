<?php

use App\Models\Note;
use Illuminate\Support\Facades\DB;
use Illuminate\Support\Facades\Route;

Route::get('/', fn () => [
    'database' => DB::selectOne('SELECT current_database() AS name')->name,
    'notes' => Note::orderBy('id')->pluck('body'),
]);
